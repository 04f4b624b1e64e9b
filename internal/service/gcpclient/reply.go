package gcpclient

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"google.golang.org/api/googleapi"
)

// ErrNotGoogles is a reply that must not be taken for an answer. Like a broken connection, it is
// worth another try.
var ErrNotGoogles = errors.New("the reply is not Google's, or is incomplete; a proxy may be in the way")

// replyChecker reads each reply whole, and fails one that could pass for "there is none".
type replyChecker struct{ next http.RoundTripper }

func (c replyChecker) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := c.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// A download is not JSON, nor is its refusal. Its caller knows what size to expect.
	isDownload := request.URL.Query().Get("alt") == "media"
	if isDownload && reply.StatusCode < http.StatusMultipleChoices {
		return reply, nil
	}
	body, err := io.ReadAll(reply.Body)
	if err := errors.Join(err, reply.Body.Close()); err != nil {
		return nil, err
	}
	if !isDownload && !couldBeGoogles(request.Method, reply.StatusCode, body) {
		return nil, ErrNotGoogles
	}
	reply.Body = io.NopCloser(bytes.NewReader(body))
	return reply, nil
}

func couldBeGoogles(method string, status int, body []byte) bool {
	switch {
	case status == http.StatusNoContent:
		return method == http.MethodDelete
	case status < http.StatusMultipleChoices:
		return json.Valid(body) && bytes.HasPrefix(bytes.TrimSpace(body), []byte("{"))
	case status == http.StatusNotFound:
		var refusal struct{ Error *googleapi.Error }
		return json.Unmarshal(body, &refusal) == nil && refusal.Error != nil
	}
	return true
}

// peek returns the refusal in a reply that replyChecker has read, or nil, and leaves the reply as it was.
func peek(reply *http.Response) error {
	if reply.StatusCode < http.StatusBadRequest {
		return nil
	}
	body, _ := io.ReadAll(reply.Body) // It is in memory.
	reply.Body = io.NopCloser(bytes.NewReader(body))
	return googleapi.CheckResponseWithBody(reply, body)
}
