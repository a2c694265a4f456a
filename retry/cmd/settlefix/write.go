package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
)

// writeAll writes every change, or none. Files are overwritten in place, which
// keeps their modes, owners and links.
func writeAll(changes []change) error {
	for i, c := range changes {
		touched, err := overwrite(c.path, c.old, c.new)
		if err == nil {
			continue
		}
		if touched {
			i++
		}
		var failures error
		for _, c := range slices.Backward(changes[:i]) {
			failures = errors.Join(failures, os.WriteFile(c.path, c.old, 0o666))
		}
		if failures != nil {
			return fmt.Errorf("%w\nand these files could not be put back, so restore them from version control:\n%w", err, failures)
		}
		return fmt.Errorf("%w; no file has changed", err)
	}
	return nil
}

// overwrite replaces the text of a file, if that is still old. If it fails, it
// reports whether it had begun to write.
func overwrite(path string, old, text []byte) (touched bool, err error) {
	switch now, err := os.ReadFile(path); {
	case err != nil:
		return false, err
	case bytes.Equal(now, text): // through another link to the same file
		return false, nil
	case !bytes.Equal(now, old):
		return false, fmt.Errorf("%s was edited while settlefix ran", path)
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return false, err
	}
	_, err = f.Write(text)
	return true, errors.Join(err, f.Truncate(int64(len(text))), f.Close())
}
