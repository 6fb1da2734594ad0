"""What a property is made of, for any system: claims, the scenario that they speak of, and its domain."""
