"""Style analysis: which kinds of words set effective texts apart. It needs no models extra."""
