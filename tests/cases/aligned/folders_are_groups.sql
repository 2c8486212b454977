LET ds = multiTableRepartitionDS([(FROM 'tests/fixtures/lake/orders'), (FROM 'tests/fixtures/lake/fills')]);
CREATE FUNCTION totals(o TABLE, f TABLE) AS
    SELECT group_key() AS day, (SELECT sum(qty) FROM o) AS qty, (SELECT sum(filled) FROM f) AS filled;
SELECT * FROM mr(ds, totals);
-- row ["2026-01-01", 300, null]
-- row ["2026-01-02", 300, 250]
-- row ["2026-01-03", null, 50]
