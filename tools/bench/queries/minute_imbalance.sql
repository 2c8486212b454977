-- Two group-bys with millions of groups, joined: ordered against traded quantity, minute by minute.
WITH ordered AS (
    SELECT TradeDate, SecurityID, hour(TradeTime) * 60 + minute(TradeTime) AS Minute, sum(OrderQty) AS Qty
    FROM orders GROUP BY 1, 2, 3),
traded AS (
    SELECT TradeDate, SecurityID, hour(TradeTime) * 60 + minute(TradeTime) AS Minute, sum(TradeQty) AS Qty
    FROM trades WHERE TradePrice > 0 GROUP BY 1, 2, 3)
SELECT TradeDate, SecurityID, avg(abs(o.Qty - coalesce(t.Qty, 0))) AS imbalance, min(t.Qty) AS thinnest
FROM ordered o LEFT JOIN traded t USING (TradeDate, SecurityID, Minute)
GROUP BY TradeDate, SecurityID
