"""The first screen: is there a preference, how large, does it change my result, what do I do now."""
