.PHONY: test-cluster bench-cluster

# Both need `temporal` on PATH, and start their own servers.
test-cluster:
	go test -tags cluster -count=1 -timeout=30m -parallel=3 -run 'TestCluster|TestConformance' $(GOTESTFLAGS) .

bench-cluster:
	go test -tags bench,cluster -count=1 -timeout=0 -v -run TestCluster $(GOTESTFLAGS) ./internal/bench
