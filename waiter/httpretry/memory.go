package httpretry

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/settle/settle/internal/errclass"
)

// memorySize is how many requests in doubt a Guard remembers.
const memorySize = 1024

// A memory holds the requests that a Guard saw left in doubt outside a wait.
type memory struct {
	mu     sync.Mutex
	doubts []doubt // oldest first
}

type doubt struct {
	id      string
	text    string
	expires time.Time
}

func (m *memory) add(id string, text string, lasts time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.doubts = slices.DeleteFunc(m.doubts, func(d doubt) bool { return d.id == id })
	if len(m.doubts) == memorySize {
		m.doubts = m.doubts[1:]
	}
	m.doubts = append(m.doubts, doubt{id, text, time.Now().Add(lasts)})
}

// recall returns what left an identical request in doubt, if that was lately.
func (m *memory) recall(id string) (string, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, d := range m.doubts {
		if d.id == id && time.Now().Before(d.expires) {
			return d.text, true
		}
	}
	return "", false
}

// perAttempt matches the names of parameters that a client sets afresh for each attempt.
var perAttempt = regexp.MustCompile(`^(?i:sig|expires|(?:signature|oauth)?[_-]?(?:signature|nonce|timestamp)|securitytoken|` +
	`x-(?:amz|goog)-(?:credential|date|expires|security-token|signature))$`)

func withoutPerAttempt[M ~map[string]V, V any](params M) M {
	maps.DeleteFunc(params, func(name string, _ V) bool { return perAttempt.MatchString(name) })
	return params
}

// stableParams returns a query or a form in order, and without what changes on a resend.
func stableParams(encoded string) string {
	params, err := url.ParseQuery(encoded)
	if err != nil {
		return encoded
	}
	return withoutPerAttempt(params).Encode()
}

// fingerprintOf returns a hash that is the same for a request and its resend.
func fingerprintOf(p *preview) string {
	req, body := p.forHook(), p.head()
	var unread int64 // the length of the rest; that of the whole varies with a signature's
	if len(body) == previewSize {
		unread = req.ContentLength - previewSize
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(body, &object) == nil {
		body, _ = json.Marshal(withoutPerAttempt(object)) // it has just been decoded
	} else if isForm(req) {
		body = []byte(stableParams(string(body)))
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %d %s",
		req.Method, req.Host, errclass.Address(req.URL), stableParams(req.URL.RawQuery), RPCName(req), unread, body))
	return string(sum[:])
}
