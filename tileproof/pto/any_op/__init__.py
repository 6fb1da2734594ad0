"""The properties of any tile op, as the engine checks them."""
