module github.com/settle/settle

go 1.23.0

require (
	github.com/google/go-cmp v0.5.9
	go.uber.org/goleak v1.2.1
	golang.org/x/sync v0.16.0
)
