package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/home"
	"kairan/groups/outbox"
	"kairan/web/api"
)

const (
	// bytesPerEscape lets a body hold its longest text even if each byte is a \u escape.
	bytesPerEscape = 8
	maxKeyBytes    = 255
	maxTimeout     = api.Duration(24 * time.Hour)
)

// tooLarge marks the refusal that has a status of its own.
type tooLarge struct{ error }

func (t tooLarge) Unwrap() error { return t.error }

// decode reads a body strictly. Text that is not Unicode is refused, never
// mended, and so is a field that would be ignored.
func decode[T any](r *http.Request) (T, error) {
	hint := fmt.Sprintf("a post's text has at most %d bytes; split it into several posts", board.MaxTextBytes)
	return decodeUpTo[T](r, bytesPerEscape*board.MaxTextBytes, hint)
}

// decodeIfAny is decode for a body that may be left out.
func decodeIfAny[T any](r *http.Request) (body T, _ error) {
	if r.ContentLength == 0 {
		return body, nil
	}
	return decode[T](r)
}

func decodeUpTo[T any](r *http.Request, limit int64, hint string) (body T, err error) {
	encoded, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
	if int64(len(encoded)) > limit {
		return body, tooLarge{board.Errorf(board.ErrInvalid, "the request is too large: the limit is %d bytes", limit).WithHint("%s", hint)}
	}
	if err != nil {
		return body, board.Errorf(board.ErrInvalid, "cannot read the body: %v", err)
	}
	if err := json.Unmarshal(encoded, &body, json.RejectUnknownMembers(true)); err != nil {
		return body, bodyError(err, fieldsOf[T]())
	}
	return body, nil
}

// fieldsOf returns the names of a body's fields in JSON.
func fieldsOf[T any]() (names []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// bodyError restates a decoding error without Go's names for things.
func bodyError(err error, fields []string) error {
	hint := "send one JSON object in UTF-8; its fields are " + strings.Join(fields, ", ")
	if explained, ok := errors.AsType[*board.Error](err); ok {
		return explained
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return board.Errorf(board.ErrInvalid, "the body is not valid JSON: %v at byte %d", syntax.Err, syntax.ByteOffset).WithHint("%s", hint)
	}
	meaning, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok || meaning.JSONPointer == "":
		return board.Errorf(board.ErrInvalid, "the body is not a JSON object").WithHint("%s", hint)
	case errors.Is(err, json.ErrUnknownName):
		return board.Errorf(board.ErrInvalid, "there is no field %.40q", meaning.JSONPointer.LastToken()).WithHint("%s", hint)
	default:
		return board.Errorf(board.ErrInvalid, "the field %.40q has the wrong kind of value", meaning.JSONPointer.LastToken()).WithHint("%s", hint)
	}
}

// parameters reads a query that may hold only the known names.
func parameters(r *http.Request, known ...string) (url.Values, error) {
	hint := "this request takes " + strings.Join(known, ", ")
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, board.Errorf(board.ErrInvalid, "the query is malformed: %v", err).WithHint("percent-encode each value")
	}
	for name := range query {
		if !slices.Contains(known, name) {
			return nil, board.Errorf(board.ErrInvalid, "there is no parameter %.40q", name).WithHint("%s", hint)
		}
	}
	return query, nil
}

// toggle reads a yes-or-no parameter, whose name alone means yes.
func toggle(query url.Values, name string) (bool, error) {
	if query.Get(name) == "" {
		return query.Has(name), nil
	}
	on, err := strconv.ParseBool(query.Get(name))
	if err != nil {
		return false, board.Errorf(board.ErrInvalid, "%s cannot be %.40q", name, query.Get(name)).WithHint("give true or false")
	}
	return on, nil
}

func boardOf(r *http.Request) (board.Name, error) {
	name := board.Name(r.PathValue("board"))
	return name, name.Check()
}

func threadOf(r *http.Request) (board.Alias, error) {
	return board.ParseAlias(r.PathValue("board") + "/" + r.PathValue("key"))
}

func readOptionsOf(r *http.Request) (options client.ReadOptions, err error) {
	query, err := parameters(r, "range", "follow", "fresh", "from")
	if err != nil {
		return options, err
	}
	options.From = query.Get("from")
	if options.Follow, err = toggle(query, "follow"); err != nil {
		return options, err
	}
	if options.Fresh, err = toggle(query, "fresh"); err != nil {
		return options, err
	}
	options.Range, err = board.ParseRange(query.Get("range"))
	return options, err
}

// postOf adds a request's key and parameters to the message that it carried.
func postOf(r *http.Request, message home.Message) (post outbox.Request, err error) {
	query, err := parameters(r, "timeout", "typed")
	if err != nil {
		return post, err
	}
	post.Message = message
	if post.Key, err = keyOf(r); err != nil {
		return post, err
	}
	if query.Has("typed") && post.Typed.UnmarshalText([]byte(query.Get("typed"))) != nil {
		return post, board.Errorf(board.ErrInvalid, "typed cannot be %.40q", query.Get("typed")).WithHint("give a time such as 2026-01-01T09:00:00Z")
	}
	post.Timeout, err = timeoutOf(query)
	return post, err
}

// triesOf returns the key and the timeout of a request for a transaction.
func triesOf(r *http.Request) (key string, timeout time.Duration, _ error) {
	query, err := parameters(r, "timeout")
	if err != nil {
		return "", 0, err
	}
	if timeout, err = timeoutOf(query); err != nil {
		return "", 0, err
	}
	key, err = keyOf(r)
	return key, timeout, err
}

func keyOf(r *http.Request) (string, error) {
	key := r.Header.Get(api.HeaderIdempotencyKey)
	if len(key) > maxKeyBytes {
		return "", board.Errorf(board.ErrInvalid, "the %s is too long: the limit is %d bytes", api.HeaderIdempotencyKey, maxKeyBytes).
			WithHint("use a UUID")
	}
	return key, nil
}

// timeoutOf returns 0 if the query gives none.
func timeoutOf(query url.Values) (time.Duration, error) {
	var timeout api.Duration
	if query.Has("timeout") {
		if err := timeout.Set(query.Get("timeout")); err != nil {
			return 0, err
		}
	}
	if timeout > maxTimeout {
		return 0, board.Errorf(board.ErrInvalid, "the timeout is too long: the limit is %s", maxTimeout).WithHint("shorten it")
	}
	return time.Duration(timeout), nil
}
