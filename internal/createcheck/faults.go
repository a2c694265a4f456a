package createcheck

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
)

// A Fault is one thing that goes wrong between a client and its API, once.
type Fault struct {
	Name string

	when   moment
	effect effect
	status int // for errorPage
}

// A moment is the request at which a fault strikes.
type moment uint8

const (
	never        moment = iota
	beforeCreate        // the API does not see it
	afterCreate         // the API has accepted it
	atFollowUp          // the next one after the create, which the API does not see
)

// An effect is what the client gets in place of the API's reply.
type effect uint8

const (
	noEffect effect = iota
	errorPage
	dropped
	halfBody
	garbled
	hang
)

// AfterCreate holds the faults that follow a create which has been applied.
var AfterCreate = []Fault{
	{"500", afterCreate, errorPage, 500},
	{"502", afterCreate, errorPage, 502},
	{"503", afterCreate, errorPage, 503},
	{"504", afterCreate, errorPage, 504},
	{"520", afterCreate, errorPage, 520},
	{"524", afterCreate, errorPage, 524},
	{"dropped connection", afterCreate, dropped, 0},
	{"half a body", afterCreate, halfBody, 0},
	{"garbled 2xx", afterCreate, garbled, 0},
	{"hang", afterCreate, hang, 0},
}

var (
	refusals = []Fault{
		{"refused with 400", beforeCreate, errorPage, 400},
		{"refused with 429", beforeCreate, errorPage, 429},
	}
	throttledFollowUp = Fault{"next request gets 429", atFollowUp, errorPage, 429}
)

// notJSON is not XML either.
const notJSON = "<html><body><p>Please wait</body>"

// write sends the API's reply as f leaves it.
func (f Fault) write(w http.ResponseWriter, reply *httptest.ResponseRecorder) {
	switch f.effect {
	case noEffect:
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	case errorPage:
		http.Error(w, fmt.Sprintf("HTTP %d from waitertest.CheckCreate", f.status), f.status)
	case garbled:
		writeBody(w, reply, notJSON, len(notJSON))
	case halfBody:
		body := reply.Body.String()
		writeBody(w, reply, body[:len(body)/2], max(len(body), 1))
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	case dropped, hang:
		panic(http.ErrAbortHandler)
	}
}

// writeBody sends another body under the reply's header, and claims that length for it.
func writeBody(w http.ResponseWriter, reply *httptest.ResponseRecorder, body string, length int) {
	maps.Copy(w.Header(), reply.Header())
	w.Header().Set("Content-Length", strconv.Itoa(length))
	if reply.Code != http.StatusNoContent { // which can have no body
		w.WriteHeader(reply.Code)
	}
	_, _ = w.Write([]byte(body))
}
