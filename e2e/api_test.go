//go:build unix

package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

var apiClient = &http.Client{Timeout: patience}

func (a alias) path() string {
	board, key, _ := strings.Cut(string(a), "/")
	return fmt.Sprintf("/boards/%s/threads/%s", board, key)
}

func (a alias) postsPath() string { return a.path() + "/posts" }

// exchange asks the API of the home's running peer. A refusal is a [problem].
func (h *home) exchange(method, path string, body []byte) (string, http.Header, error) {
	return h.fetch(method, "/api/v1"+path, body)
}

// fetch is exchange for any path of the peer's server.
func (h *home) fetch(method, path string, body []byte) (string, http.Header, error) {
	token, err := os.ReadFile(filepath.Join(h.dir, "api.token"))
	if err != nil {
		return "", nil, err
	}
	request, err := http.NewRequestWithContext(h.t.Context(), method, h.API+path, bytes.NewReader(body))
	if err != nil {
		return "", nil, err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	response, err := cmp.Or(h.http, apiClient).Do(request)
	if err != nil {
		return "", nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	for line := range strings.Lines(string(reply)) {
		if refusal, _ := decodeOne[problem](line); refusal.Kind != "" {
			return "", nil, refusal
		}
	}
	if response.StatusCode != http.StatusOK {
		return "", nil, fmt.Errorf("%s: %s", response.Status, reply)
	}
	return string(reply), response.Header, err
}

func (h *home) request(method, path string, body []byte) (string, error) {
	reply, _, err := h.exchange(method, path, body)
	return reply, err
}

func (h *home) submit(path string, object any) (string, error) {
	body, err := json.Marshal(object)
	if err != nil {
		return "", err
	}
	return h.request(http.MethodPost, path, body)
}

func (h *home) readByAPI(thread alias, query string) ([]post, error) {
	return decodeReply[post](h.request(http.MethodGet, thread.postsPath()+"?"+query, nil))
}

func decodeReply[T any](reply string, err error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	return decode[T](reply)
}

func isAborted(err error) bool {
	refusal, _ := errors.AsType[problem](err)
	return refusal.Kind == "aborted"
}
