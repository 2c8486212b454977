-- The tables that the manual's examples use. Run it from the project's root:
--
--   weft run examples/sample.sql --data demo

CREATE DATABASE IF NOT EXISTS market PARTITIONED BY VALUE;

CREATE OR REPLACE TABLE market.orders
    (TradeDate DATE, SecurityID SYMBOL, TradeTime TIME(3), OrderNO LONG, OrderQty INT)
    PARTITIONED BY (TradeDate) SORTED BY (SecurityID, TradeTime);
COPY market.orders FROM 'examples/data/orders.csv';

-- A price of 0 marks a cancellation. OfferApplSeqNum is the number of the order.
CREATE OR REPLACE TABLE market.trades
    (TradeDate DATE, SecurityID SYMBOL, TradeTime TIME(3), TradePrice DOUBLE, OfferApplSeqNum LONG)
    PARTITIONED BY (TradeDate) SORTED BY (SecurityID, TradeTime);
COPY market.trades FROM 'examples/data/trades.csv';

CREATE OR REPLACE TABLE main.clicks (visitor INT, ts TIMESTAMP, page SYMBOL);
COPY main.clicks FROM 'examples/data/clicks.csv';
