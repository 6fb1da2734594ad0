"""An executor for ASL1 that knows nothing of any one specification."""
