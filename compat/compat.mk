# The headers for source written for Tracy.
