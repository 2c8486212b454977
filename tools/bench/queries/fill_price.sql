-- Inner join with the larger side written last: the mean price at which large orders were filled.
SELECT o.TradeDate, o.SecurityID, count(*) AS fills,
       sum(t.TradePrice * t.TradeQty) / sum(t.TradeQty) AS vwap, max(t.TradePrice) AS high
FROM trades t JOIN orders o
  ON o.TradeDate = t.TradeDate AND o.SecurityID = t.SecurityID AND o.OrderNO = t.OfferApplSeqNum
WHERE t.TradePrice > 0 AND o.OrderQty >= 2000
GROUP BY o.TradeDate, o.SecurityID
