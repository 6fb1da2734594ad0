"""Getting a spec: from a folder or from git, with its configs set and its decoders built."""
