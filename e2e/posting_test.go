//go:build unix

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Every way to post enters its receipt in the network's ledger.

var apiClient = &http.Client{Timeout: patience}

// newThread starts a thread whose first post repeats its title.
func (h *home) newThread(title string, flags ...string) receipt {
	h.t.Helper()
	confirmed, err := h.tryNewThread(title, flags...)
	require.NoError(h.t, err)
	return confirmed
}

func (h *home) tryNewThread(title string, flags ...string) (receipt, error) {
	output, err := h.try(append([]string{"new", title, title}, flags...)...)
	if err != nil {
		return receipt{}, err
	}
	return h.network.ledger.enter(title, output)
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
	body, err := json.Marshal(content)
	if err != nil {
		return receipt{}, err
	}
	output, err := h.request(http.MethodPost, thread.postsPath(), body)
	if err != nil {
		return receipt{}, fmt.Errorf("%s posting %q: %w", h.name, content.Text, err)
	}
	return h.network.ledger.enter(content.Text, output)
}

func (a alias) postsPath() string {
	board, key, _ := strings.Cut(string(a), "/")
	return fmt.Sprintf("/boards/%s/threads/%s/posts", board, key)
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

// keepPosting posts steadily until it is stopped. A post that fails fails the test.
func (h *home) keepPosting(thread alias) (stop func()) {
	ctx, cancel := context.WithCancel(h.t.Context())
	var posting sync.WaitGroup
	posting.Go(func() {
		pace := time.NewTicker(10 * time.Millisecond)
		defer pace.Stop()
		for i := 0; ctx.Err() == nil; i++ {
			_, err := h.postByAPI(thread, draft{Text: fmt.Sprintf("post %d of %s", i, h.name)})
			if !assert.NoError(h.t, err) {
				return
			}
			<-pace.C
		}
	})
	h.t.Cleanup(posting.Wait)
	return func() {
		cancel()
		posting.Wait()
	}
}

// awaitMorePosts waits for proof that posting goes on.
func (n *network) awaitMorePosts(thread alias) {
	n.t.Helper()
	want := len(n.ledger.of(thread)) + 20
	await(n.t, func() error {
		if got := len(n.ledger.of(thread)); got < want {
			return fmt.Errorf("%s has %d receipts of %d", thread, got, want)
		}
		return nil
	})
}
