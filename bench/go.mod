module github.com/outlierprobe/outlierprobe/bench

go 1.27.0

require (
	github.com/outlierprobe/outlierprobe v0.0.0
	github.com/stretchr/testify v1.12.1
	golang.org/x/sys v0.51.0
	gonum.org/v1/gonum v0.18.0
)

require (
	github.com/google/renameio/v2 v2.0.2 // indirect
	github.com/ianlancetaylor/demangle v0.0.0-20260724033716-83e58baca724 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/arch v0.34.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/term v0.49.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

replace github.com/outlierprobe/outlierprobe => ../
