-- For each day and stock: the share of ordered quantity that was cancelled within 500 ms.
--
--   tools/dev run examples/cancel_ratio.sql

-- The scheme belongs to the database, so both tables are divided alike: by day.
CREATE DATABASE market PARTITIONED BY VALUE;
USE market;

CREATE TABLE orders (TradeDate DATE, SecurityID SYMBOL, TradeTime TIME(3), OrderNO LONG, OrderQty INT)
    PARTITIONED BY TradeDate SORTED BY (SecurityID, TradeTime);
CREATE TABLE trades (TradeDate DATE, SecurityID SYMBOL, TradeTime TIME(3), TradePrice DOUBLE,
                     OfferApplSeqNum LONG)
    PARTITIONED BY TradeDate SORTED BY (SecurityID, TradeTime);

-- For your own data: COPY orders FROM 'a file, a folder or a glob';
INSERT INTO orders VALUES
    ('2026-01-02', 'AAPL', '09:30:00', 1001, 100),
    ('2026-01-02', 'AAPL', '09:31:00', 1002, 300),
    ('2026-01-02', 'MSFT', '09:32:00', 1001, 200),
    ('2026-01-03', 'AAPL', '09:30:00', 2001, 150),
    ('2026-01-03', 'AAPL', '09:31:00', 2002, 150),
    ('2026-01-03', 'MSFT', '09:32:00', 2001, 400);

-- A price of 0 marks a cancellation.
INSERT INTO trades VALUES
    ('2026-01-02', 'AAPL', '09:30:00.300', 0, 1001),
    ('2026-01-02', 'AAPL', '09:31:00.700', 0, 1002),
    ('2026-01-02', 'MSFT', '09:32:00.200', 0, 1001),
    ('2026-01-03', 'AAPL', '09:30:00.100', 0, 2001),
    ('2026-01-03', 'AAPL', '09:31:00.400', 0, 2002),
    ('2026-01-03', 'MSFT', '09:32:00.100', 12, 2001);

-- One group for each day, with that day's orders and that day's trades. No row moves.
LET days = multiTableRepartitionDS([(SELECT * FROM orders), (SELECT * FROM trades)]);

CREATE FUNCTION cancel_ratio(o TABLE, t TABLE, within INTERVAL DEFAULT '500 ms') AS
    WITH cancels AS (
        SELECT SecurityID, TradeTime AS CancelTime, OfferApplSeqNum AS OrderNO
        FROM t
        WHERE TradePrice = 0 AND TradeTime BETWEEN '09:30:00' AND '14:57:00')
    SELECT TradeDate, SecurityID,
           sum(iif(CancelTime >= TradeTime AND CancelTime - TradeTime < within, OrderQty, 0))
               / sum(OrderQty) AS cancelRatio
    FROM o LEFT JOIN cancels USING (SecurityID, OrderNO)
    WHERE TradeTime BETWEEN '09:30:00' AND '14:57:00'
    GROUP BY TradeDate, SecurityID;

SELECT * FROM mr(days, cancel_ratio, unionAll) ORDER BY TradeDate, SecurityID;
