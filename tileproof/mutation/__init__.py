"""Mutation testing: would the properties notice a wrong edit to the ASL?"""
