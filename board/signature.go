package board

import (
	"runtime"
	"slices"
	"sync"

	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519/extra/cache"
)

// A Signature is an Ed25519 signature of a [Hash].
type Signature []byte

// A Claim says that the holder of a key signed a digest.
type Claim struct {
	Signer    [32]byte
	Digest    Hash
	Signature Signature
}

const (
	// cachedKeys bounds the signers whose decompressed keys are kept.
	cachedKeys = 1024
	// leastShare is the fewest claims that are worth a core of their own.
	leastShare = 128
)

var (
	verifier = cache.NewVerifier(cache.NewLRUCache(cachedKeys))

	// Under the rules of ZIP-215, single and batch checks accept exactly the
	// same signatures, so members cannot disagree about a post. Both also
	// refuse keys of small order, such as the zero key, for which anyone can sign.
	signatureRules = &ed25519.Options{Verify: &ed25519.VerifyOptions{
		AllowSmallOrderR:   true,
		AllowNonCanonicalA: true,
		AllowNonCanonicalR: true,
	}}
)

// Holds reports whether the claim is true.
func (c Claim) Holds() bool { return Verify([]Claim{c})[0] }

// Verify reports which claims are true. Many cost far less each than one, and
// very many are shared among the cores.
func Verify(claims []Claim) []bool {
	shares := make([][]bool, min(len(claims)/leastShare, runtime.GOMAXPROCS(0)))
	if len(shares) < 2 {
		return verifyTogether(claims)
	}
	var checking sync.WaitGroup
	for i := range shares {
		checking.Go(func() { shares[i] = verifyTogether(claims[i*len(claims)/len(shares) : (i+1)*len(claims)/len(shares)]) })
	}
	checking.Wait()
	return slices.Concat(shares...)
}

func verifyTogether(claims []Claim) []bool {
	if len(claims) == 1 {
		claim := &claims[0]
		return []bool{verifier.VerifyWithOptions(claim.Signer[:], claim.Digest[:], claim.Signature, signatureRules)}
	}
	batch := ed25519.NewBatchVerifierWithCapacity(len(claims))
	for i := range claims {
		claim := &claims[i]
		verifier.AddWithOptions(batch, claim.Signer[:], claim.Digest[:], claim.Signature, signatureRules)
	}
	_, valid := batch.Verify(nil)
	return valid
}
