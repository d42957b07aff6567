"""CSV tables: ``rows`` finds the header, ``columns`` its meaning, ``cells`` the values."""
