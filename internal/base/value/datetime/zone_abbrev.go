package datetime

import (
	"cmp"
	"slices"
	"strings"

	"pgsmj/internal/base/pgerr"
)

// The abbreviations of PostgreSQL's Default set, for standard time and for summer time, by minutes east of Greenwich.
var standardAbbrevs = bySpelling(map[int64]string{
	-600: "hst taht", -570: "mart", -540: "akst gamt", -480: "pst", -420: "mst", -360: "cst galt",
	-300: "act cot est pet", -240: "amt ast bot", -210: "nft nst", -180: "bra brt gft pmst uyt wgt", -120: "fnt",
	-60: "azot egt", 0: "gmt uct ut utc wet z zulu", 60: "cet met mez wat", 120: "eet ist sast", 180: "eat fet",
	210: "irt", 240: "mut ret sct", 270: "aft", 300: "mvt pkt tft tjt uzt", 345: "npt", 360: "almt bdt btt xjt",
	390: "mmt", 420: "cxt ict wast", 480: "awst bnt bort cct hkt myt pht", 525: "acwst", 540: "jayt jst kst pwt",
	570: "acst cast", 600: "aest chut ddut ligt mpt pgt trut yapt", 630: "lhst", 660: "pont vut",
	720: "fjt gilt mht nzst nzt tvt wakt wft", 765: "chast", 780: "tot",
})

var summerAbbrevs = bySpelling(map[int64]string{
	-480: "akdt", -420: "pdt", -360: "mdt", -300: "cdt", -240: "edt", -180: "adt clst pyst", -150: "ndt",
	-120: "brst pmdt uyst wgst", -60: "fnst", 0: "azost egst", 60: "bst wetdst",
	120: "bdst cest cetdst mest mesz metdst", 180: "eest eetdst idt", 240: "msd", 300: "must",
	360: "kgst pkst uzst yekst", 420: "almst", 480: "wadt", 540: "awsst ulast wdt", 600: "kdt",
	630: "acdt acsst cadt sadt", 660: "aedt aesst", 780: "fjst nzdt", 825: "chadt",
})

// shiftingAbbrevs have meant different offsets over the years, so the zone's history decides.
var shiftingAbbrevs = bySpelling(map[string]string{
	"America/Argentina/Buenos_Aires": "arst art", "America/Asuncion": "pyt", "America/Caracas": "vet",
	"America/Guyana": "gyt", "America/Santiago": "clt", "Antarctica/Davis": "davt", "Antarctica/Mawson": "mawt",
	"Asia/Anadyr": "anast anat", "Asia/Ashgabat": "tmt", "Asia/Baku": "azst azt", "Asia/Bishkek": "kgt",
	"Asia/Colombo": "lkt", "Asia/Irkutsk": "irkst irkt", "Asia/Kamchatka": "petst pett",
	"Asia/Krasnoyarsk": "krast krat", "Asia/Magadan": "magst magt", "Asia/Novosibirsk": "novst novt",
	"Asia/Omsk": "omsst omst", "Asia/Singapore": "sgt", "Asia/Tbilisi": "gest get", "Asia/Ulaanbaatar": "ulat",
	"Asia/Vladivostok": "vlast vlat", "Asia/Yakutsk": "yakst yakt", "Asia/Yekaterinburg": "yekt",
	"Asia/Yerevan": "amst", "Atlantic/Stanley": "fkst fkt", "Australia/Lord_Howe": "lhdt", "Europe/Moscow": "msk",
	"Europe/Volgograd": "volt", "Indian/Chagos": "iot", "Pacific/Easter": "easst east", "Pacific/Fakaofo": "tkt",
	"Pacific/Kiritimati": "lint", "Pacific/Kosrae": "kost", "Pacific/Niue": "nut", "Pacific/Rarotonga": "ckt",
})

// fixedAbbrev returns the seconds east of an abbreviation that has only ever had one offset, and what it specifies in a text.
func fixedAbbrev(word string) (offset int64, kind parts, found bool) {
	if minutes, isSummer := summerAbbrevs[word]; isSummer {
		return minutes * 60, zonePart | summerPart, true
	}
	minutes, found := standardAbbrevs[word]
	return minutes * 60, zonePart, found
}

// LookupZone returns the zone that AT TIME ZONE means by a name. Unlike in the TimeZone setting, abbreviations count,
// and come first.
func LookupZone(name string) (*Zone, error) {
	word := lowerASCII(name)
	if offset, _, found := fixedAbbrev(word); found {
		return fixedZone(name, name, offset), nil
	}
	z := shiftingZone(word)
	if z == nil {
		z = findZone(name)
	}
	if z == nil {
		return nil, errUnknownZone(name)
	}
	return z, nil
}

// Home returns the zone that an abbreviation such as MSK follows, summer time and all, and any other zone itself.
func (z *Zone) Home() *Zone { return cmp.Or(z.home, z) }

func errUnknownZone(name string) error {
	return pgerr.New(pgerr.InvalidParameterValue, `time zone "%s" not recognized`, name)
}

// shiftingZone returns the zone for one of shiftingAbbrevs, or nil. Each period takes the offset that the abbreviation
// had when last used, or else when first used. If the database never uses it, it just stands for the zone.
func shiftingZone(word string) *Zone {
	home := findZone(shiftingAbbrevs[word])
	if home == nil {
		return nil
	}
	uses := func(p period) bool { return strings.EqualFold(p.abbrev, word) }
	first := slices.IndexFunc(home.periods, uses)
	if first < 0 {
		return home
	}
	periods, offset := slices.Clone(home.periods), home.periods[first].offset
	for i, p := range periods {
		if uses(p) {
			offset = p.offset
		}
		periods[i].offset = offset
	}
	return &Zone{name: word, periods: periods, index: home.index, home: home}
}
