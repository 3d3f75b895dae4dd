package home

import (
	"crypto/rand"
	"regexp"
	"strings"
)

const tokenFile = "api.token"

// tokenPattern is a bearer token (RFC 6750) that is too long to guess.
var tokenPattern = regexp.MustCompile(`^[A-Za-z0-9._~+/-]{20,}=*$`)

// Token returns the secret that opens the local API, after making it if its
// file does not exist.
func (h Home) Token() (string, error) {
	if err := h.writeOnce(tokenFile, []byte(rand.Text())); err != nil {
		return "", err
	}
	text, err := h.readSecret(tokenFile)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(string(text))
	if !tokenPattern.MatchString(token) {
		return "", h.damaged(tokenFile, "it is not a token of 20 or more letters and digits").
			WithHint("delete the file and restart the peer, which makes a new token")
	}
	return token, nil
}
