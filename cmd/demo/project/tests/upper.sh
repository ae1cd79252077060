expect upper "Hello, world" "HELLO, WORLD"
