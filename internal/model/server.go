// Package model is a scripted model API on loopback, for tests that drive the real agent CLIs.
//
// A script sees a Request and returns a Reply. Neither knows a wire format, so one script serves any CLI.
package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// format is one provider's API.
type format interface {
	decode(path string, body []byte) (Request, error)
	encode(Request, Reply) (response, error)
	encodeError(Error) []byte
}

// formats is keyed by http.ServeMux pattern. Each format's file adds its own.
var formats = map[string]format{}

// response is an encoded reply, split where a fault strikes.
type response struct {
	contentType   string
	opening, rest []byte
}

// Server is a running model API.
type Server struct {
	URL string

	t      testing.TB
	script Script

	mu       sync.Mutex
	requests []Request
}

// Start serves the script until the test ends.
func Start(t testing.TB, script Script) *Server {
	t.Helper()
	s := &Server{t: t, script: script}
	mux := http.NewServeMux()
	for pattern, f := range formats {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(f, w, r) })
	}
	server := httptest.NewUnstartedServer(mux)
	// The test's context ends before its clean-ups run, which frees the hung handlers that Close waits for.
	server.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	server.Start()
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests returns the requests so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) record(req Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, req)
}

func (s *Server) serve(f format, w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // tests kill agents at any moment
	}
	req, err := f.decode(r.URL.Path, body)
	if err != nil {
		s.complain(f, w, err)
		return
	}
	req.Header, req.Body, req.Gone = r.Header, body, r.Context().Done()
	s.record(req)

	reply := s.script(req)
	if reply.Error != nil {
		refuse(f, w, *reply.Error)
		return
	}
	reply.Usage = cmp.Or(reply.Usage, DefaultUsage)
	resp, err := f.encode(req, reply)
	if err != nil {
		s.complain(f, w, err)
		return
	}
	send(w, resp, reply.Fault, req.Gone)
}

// complain fails the test too, since an agent's account of the error may never be looked at.
func (s *Server) complain(f format, w http.ResponseWriter, err error) {
	s.t.Errorf("scripted model: %v", err)
	refuse(f, w, Error{Status: http.StatusBadRequest, Type: "invalid_request_error", Message: err.Error()})
}

func refuse(f format, w http.ResponseWriter, e Error) {
	w.Header().Set("Content-Type", "application/json")
	maps.Copy(w.Header(), e.Header)
	w.WriteHeader(e.Status)
	_, _ = w.Write(f.encodeError(e))
}

func send(w http.ResponseWriter, resp response, fault Fault, gone <-chan struct{}) {
	if fault != Hang {
		w.Header().Set("Content-Type", resp.contentType)
		_, _ = w.Write(resp.opening)
		_ = http.NewResponseController(w).Flush()
	}
	switch fault {
	case Hang, Stall:
		<-gone
		fallthrough
	case Drop:
		panic(http.ErrAbortHandler) // returning would end the response properly
	default:
		_, _ = w.Write(resp.rest)
	}
}

// newID is random and not a counter because a resumed CLI merges messages that share an id with an earlier run's.
func newID(prefix string) string { return prefix + rand.Text() }
