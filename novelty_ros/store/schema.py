"""The store's file format: its versions and its tables.

Format 4 adds `FORMAT_4_TABLES` and their indexes to format 3. In `space.crop_rule`, format 3
holds an English phrase, and format 4 holds that or an `EmbeddingTuning.identifier`.
"""

FORMAT_VERSION = 4
"""The format of a new store, and of any store that has been opened for writing."""
FORMAT_3_CROP_RULES = {"stretched with a 10% margin, 40% hues": "v1-b752779e"}
"""The phrase that the first release wrote, and the identifier of that same embedding.

The identifier is a literal on purpose: it must not follow later changes of the default embedding.
"""
APPLICATION_ID = int.from_bytes(b"NVLT", "big")
"""The number in the SQLite header that marks a file as a store."""

FORMAT_4_TABLES = """
CREATE TABLE IF NOT EXISTS cutouts (  -- Each crop's object without its surroundings.
    picture INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE,
    method TEXT NOT NULL,           -- how the next two were derived
    embedding BLOB NOT NULL,        -- little-endian float32
    patches BLOB NOT NULL,          -- little-endian float16
    mask BLOB NOT NULL,             -- a PNG that covers the same area as the crop
    size REAL NOT NULL,             -- the square root of the box's share of its frame, or 0
    length REAL NOT NULL,           -- its length over the square root of the frame's area, or 0
    metres REAL NOT NULL,           -- its length in metres, or 0
    frame INTEGER NOT NULL,         -- a checksum that the objects of one frame share
    checksum INTEGER NOT NULL       -- CRC-32 of the seven columns before it
);
CREATE TABLE IF NOT EXISTS scenes (  -- Whole pictures that are background, apart from their boxes.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    lesson INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    hash BLOB NOT NULL,             -- SHA-256 of the JPEG
    method TEXT NOT NULL,           -- how the patches were derived; empty if they are out of date
    patches BLOB NOT NULL,          -- little-endian float16
    checksum INTEGER NOT NULL,      -- CRC-32 of the patches
    jpeg BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS scene_boxes (
    scene INTEGER NOT NULL REFERENCES scenes ON DELETE CASCADE,
    picture INTEGER REFERENCES pictures ON DELETE SET NULL,  -- the crop that was taught, if any
    label TEXT,                     -- its label when it was taught; empty once painted over
    x REAL NOT NULL,
    y REAL NOT NULL,
    width REAL NOT NULL,
    height REAL NOT NULL,
    checksum INTEGER NOT NULL       -- CRC-32 of the five columns before it, as JSON
);
CREATE TABLE IF NOT EXISTS counterexamples (  -- The crops that are not of their lesson's label.
    lesson INTEGER REFERENCES lessons ON DELETE CASCADE,
    picture INTEGER REFERENCES pictures,
    PRIMARY KEY (lesson, picture)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS seal (  -- One row, with a checksum over the other tables. See seal.py.
    total INTEGER NOT NULL
);
"""

FORMAT_4_INDEXES = """
CREATE INDEX IF NOT EXISTS scenes_by_lesson ON scenes (lesson);
CREATE INDEX IF NOT EXISTS scenes_by_hash ON scenes (hash);
CREATE INDEX IF NOT EXISTS boxes_by_scene ON scene_boxes (scene);
CREATE INDEX IF NOT EXISTS boxes_by_picture ON scene_boxes (picture);
CREATE INDEX IF NOT EXISTS renamings ON history (id) WHERE act = 'rename';
CREATE INDEX IF NOT EXISTS counterexamples_by_picture ON counterexamples (picture);
"""

FORMAT_3 = """
CREATE TABLE IF NOT EXISTS space (
    weights_hash TEXT NOT NULL,
    input_size INTEGER NOT NULL,
    crop_rule TEXT NOT NULL,
    backbone TEXT NOT NULL,
    radius REAL NOT NULL,
    reach REAL NOT NULL,
    checksum INTEGER NOT NULL       -- CRC-32 of the other columns, as JSON
);
CREATE TABLE IF NOT EXISTS pictures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash BLOB NOT NULL UNIQUE,      -- SHA-256 of the crop
    embedding BLOB NOT NULL,        -- little-endian float32
    checksum INTEGER NOT NULL       -- CRC-32 of the embedding
);
CREATE TABLE IF NOT EXISTS crops (  -- A separate table, so that fitting a model reads no JPEG.
    picture INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE,
    jpeg BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS history (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,             -- seconds since 1970
    act TEXT NOT NULL,              -- such as teach, adapt, forget, rename, undo or erase
    label TEXT,
    new_label TEXT,
    undone INTEGER NOT NULL DEFAULT 0,
    mark BLOB NOT NULL              -- a lesson's smallest picture hash; random for other acts
);
CREATE TABLE IF NOT EXISTS lessons (  -- Each lesson's current state, derived from the history.
    id INTEGER PRIMARY KEY REFERENCES history ON DELETE CASCADE,
    label TEXT NOT NULL,
    key TEXT NOT NULL,
    counts INTEGER NOT NULL,        -- 0 once undone or forgotten
    self_taught INTEGER NOT NULL,
    source BLOB                     -- the path of the file that it was learned from
);
CREATE TABLE IF NOT EXISTS taught (
    lesson INTEGER REFERENCES lessons ON DELETE CASCADE,
    picture INTEGER REFERENCES pictures,
    aside INTEGER NOT NULL,         -- 0, or -1 if set aside; one flipped bit cannot swap the two
    PRIMARY KEY (lesson, picture)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS unknowns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    seen INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS waiting (
    unknown INTEGER NOT NULL REFERENCES unknowns ON DELETE CASCADE,
    picture INTEGER NOT NULL REFERENCES pictures
);
CREATE INDEX IF NOT EXISTS lessons_by_label ON lessons (key, counts);
CREATE INDEX IF NOT EXISTS taught_by_picture ON taught (picture);
CREATE INDEX IF NOT EXISTS waiting_by_picture ON waiting (picture);
CREATE INDEX IF NOT EXISTS lessons_self_taught ON lessons (id) WHERE self_taught;
-- The lessons that people taught, and that are neither undone nor forgotten.
CREATE VIEW IF NOT EXISTS told AS SELECT * FROM lessons WHERE counts AND NOT self_taught;
-- A picture counts once for a label, in the first lesson that has it.
CREATE VIEW IF NOT EXISTS examples AS
    SELECT lesson, label, key, picture FROM told AS this CROSS JOIN taught AS here
    ON lesson = id WHERE NOT aside AND NOT EXISTS (
        SELECT 1 FROM taught CROSS JOIN told ON id = lesson
        WHERE picture = here.picture AND lesson < this.id AND key = this.key
    );
-- The self-taught examples. One counts only while an earlier lesson from a person has its label,
-- and no person has taught its picture as a class.
CREATE VIEW IF NOT EXISTS guesses AS
    SELECT lesson, label, key, picture FROM lessons AS this CROSS JOIN taught AS here
    ON lesson = id WHERE self_taught AND counts AND NOT aside
    AND EXISTS (SELECT 1 FROM told WHERE key = this.key AND id < this.id) AND NOT EXISTS (
        SELECT 1 FROM taught CROSS JOIN told ON id = lesson
        WHERE picture = here.picture AND key NOT LIKE '%=%'
    );
"""

SCHEMAS = {3: FORMAT_3, 4: FORMAT_3 + FORMAT_4_TABLES + FORMAT_4_INDEXES}
"""The SQL that creates each format. The first release wrote format 3."""
