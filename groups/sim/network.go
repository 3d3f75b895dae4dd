package sim

import (
	"time"

	"google.golang.org/protobuf/proto"

	"kairan/board"
)

// addressBytes is what a real peer adds to each contact that it names: a TCP and a QUIC address.
const addressBytes = 72

// weather is how the network and the disks behave.
type weather struct {
	loss, repeat   float64 // the chance of each, for a message
	delay, jitter  time.Duration
	straggle       float64       // the chance that a message is seconds late
	tidyDeaths     float64       // the chance that others are told of a crash
	sync, slowSync time.Duration // the usual and the longest time for a write
}

var fairWeather = weather{tidyDeaths: 1, delay: 200 * time.Microsecond, jitter: 100 * time.Microsecond, sync: time.Millisecond, slowSync: 3 * time.Millisecond}

// carry calls arrive once for each copy of a message that gets through.
func (w *world) carry(arrive func()) {
	if w.chance(w.weather.loss) {
		return
	}
	for {
		delay := w.between(w.weather.delay-w.weather.jitter, w.weather.delay+w.weather.jitter)
		if w.chance(w.weather.straggle) {
			delay += w.between(0, 3*time.Second)
		}
		w.after(delay, arrive)
		if !w.chance(w.weather.repeat) {
			return
		}
	}
}

func (w *world) syncTime() time.Duration {
	const slowOnes = 0.2
	if w.chance(slowOnes) {
		return w.between(w.weather.sync, w.weather.slowSync)
	}
	return w.weather.sync
}

// decode reads what the simulated network has carried, which is never garbled.
func decode[M any, P interface {
	*M
	proto.Message
}](encoded []byte) P {
	message := P(new(M))
	if err := board.Decode(encoded, message); err != nil {
		panic(err)
	}
	return message
}
