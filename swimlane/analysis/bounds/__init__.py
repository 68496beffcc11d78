"""How short could this launch be? A bracket around the perfect scheduler."""
