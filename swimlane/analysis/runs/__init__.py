"""How do launches, ranks and runs differ?"""
