"""Where did the time of one launch go?"""
