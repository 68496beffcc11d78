"""What does this capture hold?"""
