package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/settle/settle/waiter"
)

const (
	version     = 1
	maxTokenLen = 64
	maxErrorLen = 1 << 10
)

// A record is the content of one file. The package comment describes it, and
// every later release must read it.
type record struct {
	Version   int             `json:"version"`
	Key       string          `json:"key"`
	KeyBase64 []byte          `json:"key_base64,omitempty"` // only on disk
	Token     string          `json:"token"`
	Started   time.Time       `json:"started"`
	State     state           `json:"state"`
	LastErr   string          `json:"last_error,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
}

type state string

const (
	blank     state = "" // nothing has been sent, and there is no file
	unsettled state = "unsettled"
	succeeded state = "succeeded"
)

func newRecord(key string) record {
	return record{Version: version, Key: key, Token: waiter.NewToken(), Started: time.Now().UTC()}
}

// errorText returns what a record keeps of err.
func errorText(err error) string {
	if err == nil {
		return ""
	}
	text := fmt.Sprint(err)
	return strings.ToValidUTF8(text[:min(len(text), maxErrorLen)], "?")
}

func (r record) marshal() ([]byte, error) {
	if !utf8.ValidString(r.Key) {
		r.KeyBase64 = []byte(r.Key)
	}
	data, err := json.MarshalIndent(r, "", "\t")
	return append(data, '\n'), err
}

// parseRecord reads the file with the given name. Its errors complete a sentence
// that starts with that name.
func parseRecord(name string, data []byte) (record, error) {
	// The version comes first, because any other field may differ in a newer one.
	var head struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(data, &head) == nil && head.Version > version {
		return record{}, fmt.Errorf("has format version %d, which is newer than this program's %d; upgrade the program", head.Version, version)
	}

	var r record
	var compact bytes.Buffer // so that a result is again what it was encoded as
	err := json.Compact(&compact, data)
	if err == nil {
		err = json.Unmarshal(compact.Bytes(), &r)
	}
	if r.KeyBase64 != nil {
		r.Key, r.KeyBase64 = string(r.KeyBase64), nil
	}
	if err == nil {
		err = r.check(name)
	}
	if err != nil {
		return record{}, fmt.Errorf("is damaged or not a ledger's (%w); restore it, or check what became of its operation and move it away", err)
	}
	return r, nil
}

func (r record) check(name string) error {
	switch {
	case r.Version != version:
		return errors.New("it has no valid version")
	case stem(r.Key)+recordExt != name:
		return errors.New("its name does not match its key")
	case r.Token == "" || len(r.Token) > maxTokenLen || strings.ContainsFunc(r.Token, func(c rune) bool { return c <= ' ' || c > '~' }):
		return errors.New("it has no valid token")
	case r.Started.IsZero():
		return errors.New("it has no start time")
	case r.State != unsettled && r.State != succeeded:
		return fmt.Errorf("its state is %q", r.State)
	case (r.State == succeeded) != (r.Result != nil):
		return errors.New("its state and its result disagree")
	}
	return nil
}
