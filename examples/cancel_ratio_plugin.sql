-- The cancel ratio from the plugin in plugins/cancel_ratio.cpp. Run it in the root of the project:
--
--   tools/dev run examples/cancel_ratio_plugin.sql

LOAD 'build/lib/libcancel_ratio_plugin.so';

CREATE TABLE orders (TradeDate DATE, SecurityID SYMBOL, TradeTime TIME(3), OrderNO LONG, OrderQty INT);
CREATE TABLE trades (TradeDate DATE, SecurityID SYMBOL, TradeTime TIME(3), TradePrice DOUBLE,
                     OfferApplSeqNum LONG);
INSERT INTO orders VALUES
    ('2026-01-02', 'AAPL', '09:30:00', 1, 100), ('2026-01-02', 'AAPL', '09:31:00', 2, 300),
    ('2026-01-02', 'MSFT', '09:32:00', 1, 200);
INSERT INTO trades VALUES
    ('2026-01-02', 'AAPL', '09:30:00.3', 0, 1), ('2026-01-02', 'AAPL', '09:31:00.7', 0, 2);

-- The function declares the partitioning and the order that it needs, so the call may leave them out.
SELECT * FROM cancel_ratio(ON orders ON trades WITHIN_MS(500)) ORDER BY TradeDate, SecurityID;
-- row ["2026-01-02", "AAPL", 0.25]
-- row ["2026-01-02", "MSFT", 0.0]
