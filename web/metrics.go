package web

import (
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics answers Prometheus. A command that serves itself never pays for the registry.
func (h handler) metrics() endpoint {
	exposition := sync.OnceValue(func() http.Handler { return promhttp.HandlerFor(h.peer.Metrics(), promhttp.HandlerOpts{}) })
	return func(w *reply, r *http.Request) error {
		exposition().ServeHTTP(w.ResponseWriter, r)
		return nil
	}
}
