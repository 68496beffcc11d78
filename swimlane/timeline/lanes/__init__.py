"""What each lane and counter shows. A module draws one subject of one launch on the canvas."""
