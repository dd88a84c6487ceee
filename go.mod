module github.com/redkit/redkit

go 1.26.0

require (
	github.com/cespare/xxhash/v2 v2.3.0
	github.com/gofrs/flock v0.13.2
	github.com/google/btree v1.1.3
	github.com/natefinch/atomic v1.0.1
	github.com/redis/go-redis/v9 v9.24.0
	github.com/stretchr/testify v1.12.1
	github.com/yuin/gopher-lua v1.1.2
	golang.org/x/exp v0.0.0-20261121134650-e1094eeca1b5
	golang.org/x/time v0.16.0
)

require go.uber.org/atomic v1.12.0 // indirect

require (
	github.com/spf13/pflag v1.1.0
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/sys v0.51.0
	golang.org/x/term v0.49.0
)
