"""What would a different run take?"""
