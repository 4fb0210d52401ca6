"""The swap: whether judges that read the same content in several writers' words each prefer their own.

Two of the study file's words name things here. `hands` are the writers, and `looks` are the interim analyses.
"""
