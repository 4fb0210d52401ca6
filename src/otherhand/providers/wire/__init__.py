"""Each API's request and reply as plain JSON. No SDK is needed here, so a journal can be read without one."""
