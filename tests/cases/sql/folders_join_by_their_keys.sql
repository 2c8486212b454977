CREATE VIEW orders AS FROM 'tests/fixtures/lake/orders';
SELECT day, id, qty - coalesce(filled, 0), note
FROM orders LEFT JOIN read_json('tests/fixtures/lake/fills/*/*.jsonl') USING (day, id)
ORDER BY day, id;
-- row ["2026-01-01", 1, 100, null]
-- row ["2026-01-01", 2, 200, null]
-- row ["2026-01-02", 1, 50, "late"]
