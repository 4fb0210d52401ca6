"""The first screen: the verdict, its size, its consequences and the next step."""
