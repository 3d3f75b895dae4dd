package board

import (
	"crypto/ed25519"
	"crypto/sha512"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oasisprotocol/curve25519-voi/curve"
	"github.com/oasisprotocol/curve25519-voi/curve/scalar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func claimBy(key Key, digest Hash) Claim {
	return Claim{Signer: key.Author(), Digest: digest, Signature: key.Sign(digest)}
}

func TestKeysAndSignaturesAreTheStandardLibrarys(t *testing.T) {
	for i := range byte(20) {
		seed, digest := Seed{i}, Hash{i, 1}
		ours, standard := KeyFromSeed(seed), ed25519.NewKeyFromSeed(seed[:])
		assert.Equal(t, seed, ours.Seed())
		assert.Equal(t, AuthorID(standard.Public().(ed25519.PublicKey)), ours.Author())
		assert.Equal(t, Signature(ed25519.Sign(standard, digest[:])), ours.Sign(digest))
	}
}

func TestVerifyAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var claims []Claim
	var want []bool
	for i := range 300 {
		claim := claimBy(KeyFromSeed(Seed{byte(i % 7)}), Hash{byte(i)})
		if i%2 == 1 {
			part := [][]byte{claim.Signer[:], claim.Digest[:], claim.Signature}[random.IntN(3)]
			part[random.IntN(len(part))] ^= 1 << random.IntN(8)
		}
		claims, want = append(claims, claim), append(want, ed25519.Verify(claim.Signer[:], claim.Digest[:], claim.Signature))
		require.Equal(t, want[i], claim.Holds(), "claim %d", i)
	}
	assert.Equal(t, want, Verify(claims))
	assert.Empty(t, Verify(nil))
}

// plusGroupOrder spells a signature's S another way, as S + L.
func plusGroupOrder(signature Signature) Signature {
	order, _ := new(big.Int).SetString("1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed", 16)
	s := slices.Clone(signature[32:])
	slices.Reverse(s)
	order.Add(order, new(big.Int).SetBytes(s)).FillBytes(s)
	slices.Reverse(s)
	return slices.Concat(signature[:32], s)
}

// crookedClaim signs with an R that has a small-order part. Only the key's
// holder can, and it is where careless single and batch checks part ways.
func crookedClaim(t *testing.T, digest Hash) Claim {
	secret, nonce := scalar.NewFromUint64(5), scalar.NewFromUint64(7)
	public := compress(new(curve.EdwardsPoint).MulBasepoint(curve.ED25519_BASEPOINT_TABLE, secret))
	point := new(curve.EdwardsPoint).MulBasepoint(curve.ED25519_BASEPOINT_TABLE, nonce)
	r := compress(point.Add(point, curve.EIGHT_TORSION[1]))

	challenge := sha512.Sum512(slices.Concat(r[:], public[:], digest[:]))
	s, err := scalar.NewFromBytesModOrderWide(challenge[:])
	require.NoError(t, err)
	encoded, err := s.Add(s.Mul(s, secret), nonce).MarshalBinary()
	require.NoError(t, err)
	return Claim{Signer: public, Digest: digest, Signature: slices.Concat(r[:], encoded)}
}

func compress(point *curve.EdwardsPoint) [32]byte {
	return *new(curve.CompressedEdwardsY).SetEdwardsPoint(point)
}

func TestSingleAndBatchChecksAgreeOnEdgeCases(t *testing.T) {
	good := claimBy(author, Hash{1})
	signed := func(signature Signature) Claim {
		return Claim{Signer: good.Signer, Digest: good.Digest, Signature: signature}
	}
	type verdict struct {
		claim Claim
		holds bool
	}
	cases := map[string]verdict{
		"honest":                    {good, true},
		"R with a small-order part": {crookedClaim(t, Hash{1}), true},
		"no signature":              {signed(nil), false},
		"half a signature":          {signed(good.Signature[:32]), false},
		"a byte short":              {signed(good.Signature[:63]), false},
		"a byte long":               {signed(append(slices.Clone(good.Signature), 0)), false},
		"all zeros":                 {signed(make(Signature, 64)), false},
		"S not reduced":             {signed(plusGroupOrder(good.Signature)), false},
		"R off the curve":           {signed(slices.Concat(Signature{0: 2, 31: 0}, good.Signature[32:])), false},
		"key off the curve":         {Claim{Signer: [32]byte{2}, Digest: good.Digest, Signature: good.Signature}, false},
		"zero key, zero signature":  {Claim{Signature: make(Signature, 64)}, false},
	}
	// Anyone can sign for a key of small order, with R the identity and S zero.
	for i, point := range curve.EIGHT_TORSION {
		cases[fmt.Sprint("small-order key ", i)] = verdict{Claim{Signer: compress(point), Signature: Signature{0: 1, 63: 0}}, false}
	}

	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.holds, test.claim.Holds())
			// The library changes its method for large batches.
			for _, company := range []int{1, 8, 200} {
				batch, want := slices.Repeat([]Claim{good}, company), slices.Repeat([]bool{true}, company)
				assert.Equal(t, append(want, test.holds), Verify(append(batch, test.claim)))
			}
			assert.Equal(t, []bool{false, test.holds}, Verify([]Claim{signed(nil), test.claim}), "beside a bad claim")
		})
	}
}
