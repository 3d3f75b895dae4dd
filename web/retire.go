package web

import (
	"net/http"

	"kairan/web/api"
)

func (h handler) retire(w *reply, r *http.Request) error {
	retirement, err := h.peer.Retire(r.Context())
	if err != nil {
		return err
	}
	return w.object(api.Retirement(retirement))
}
