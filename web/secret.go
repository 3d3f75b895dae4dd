package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// A purpose names what a secret opens.
type purpose string

// secretFor derives a lesser secret from the API's token, for a face that must
// carry it in a URL or leave it with a browser. It gives away neither the token
// nor the other secrets, and a new token replaces them all.
func secretFor(token string, use purpose) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(use))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// isSecret takes the same time however much of a guess is right.
func isSecret(given, secret string) bool { return hmac.Equal([]byte(given), []byte(secret)) }

// cutSecret returns what follows a path's first segment, and whether that segment is the secret.
func cutSecret(path, secret string) (rest string, ok bool) {
	given, rest, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return rest, isSecret(given, secret)
}
