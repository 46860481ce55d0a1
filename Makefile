# scripts/provide installs what a target lacks on Debian and Ubuntu, and elsewhere says what to install.

.PHONY: build demo test test-quick test-scale bench fuzz dist test-dist lint clean

build:
	@scripts/provide go -- go build -o bin/pgsmj ./cmd/pgsmj

demo: build
	@bin/pgsmj demo

# RACE=1 adds the race detector, and makes up for its slowness with -short. PG_BIN chooses the PostgreSQL to test against.
test:
	@scripts/provide go postgres locale clients pooler mariadb -- go test $(if $(filter 1,$(RACE)),-race -short) -timeout 20m ./...

# The tests that need no server: the others are in integration, or in files tagged !serverless.
test-quick:
	@scripts/provide go -- sh -c 'go test -tags serverless $$(go list ./... | grep -v /integration$$)'

# Spark, HAProxy and two replicas: see docs/scaling.md.
test-scale:
	@scripts/provide go postgres clients balancer spark -- go test -tags scale -count 1 -v -timeout 20m -run '^TestScale$$' ./cmd/pgsmj

# BENCH passes flags: see "go run ./internal/dev/bench -help".
bench: build
	@scripts/provide go postgres -- go run ./internal/dev/bench $(BENCH)

# FUZZTIME is how long the query generator and each fuzz target run. SEED repeats the generator's run that printed it.
FUZZTIME = 10m
fuzz:
	@scripts/provide go postgres locale mariadb -- scripts/fuzz $(FUZZTIME) $(SEED)

dist:
	@scripts/provide go -- scripts/dist

test-dist: dist
	@scripts/provide go postgres -- scripts/test-dist

lint:
	@scripts/provide go linter -- scripts/lint

clean:
	rm -rf bin dist
