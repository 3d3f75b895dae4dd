package board

import (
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

// cachedKeys bounds the signers whose decompressed keys are kept.
const cachedKeys = 1024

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

// Verify reports which claims are true. Many cost far less each than one.
func Verify(claims []Claim) []bool {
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
