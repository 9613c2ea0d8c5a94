"""Any language that puts spaces between words."""
