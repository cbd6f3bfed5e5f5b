"""What each feature is. The backends compute them."""
