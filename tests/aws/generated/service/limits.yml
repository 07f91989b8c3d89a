test: 70
