"""Everything that imports torch as it loads. It is imported only after the data has been checked."""
