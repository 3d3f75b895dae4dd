//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

// Every way to post enters its receipt in the network's ledger.

var apiClient = &http.Client{Timeout: patience}

// newThread starts a thread whose first post repeats its title.
func (h *home) newThread(title string, flags ...string) receipt {
	h.t.Helper()
	confirmed, err := h.network.ledger.enter(title, h.run(append([]string{"new", title, title}, flags...)...))
	require.NoError(h.t, err)
	return confirmed
}

func (h *home) post(thread alias, text string, flags ...string) receipt {
	h.t.Helper()
	confirmed, err := h.tryPost(thread, text, flags...)
	require.NoError(h.t, err)
	return confirmed
}

func (h *home) tryPost(thread alias, text string, flags ...string) (receipt, error) {
	output, err := h.try(append([]string{"post", string(thread), text}, flags...)...)
	if err != nil {
		return receipt{}, err
	}
	return h.network.ledger.enter(text, output)
}

// postByAPI posts through the home's running peer, with no process to start.
func (h *home) postByAPI(thread alias, content draft) (receipt, error) {
	board, key, _ := strings.Cut(string(thread), "/")
	body, err := json.Marshal(content)
	if err != nil {
		return receipt{}, err
	}
	output, err := h.request(http.MethodPost, fmt.Sprintf("/boards/%s/threads/%s/posts", board, key), body)
	if err != nil {
		return receipt{}, fmt.Errorf("%s posting %q: %w", h.name, content.Text, err)
	}
	return h.network.ledger.enter(content.Text, output)
}

func (h *home) request(method, path string, body []byte) (string, error) {
	token, err := os.ReadFile(filepath.Join(h.dir, "api.token"))
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(h.t.Context(), method, h.API+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	response, err := apiClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, reply)
	}
	return string(reply), err
}
